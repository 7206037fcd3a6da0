#!/usr/bin/env python3
"""Prints made-up clicks on 5,000 items, as CSV. Each part of the score has something to foresee.

Each user keeps to two of 50 tastes, and stays with one for a while. Some items are more popular
than others, fashions change, one item leads to another, and people come back to what they had.
"""

import random
from functools import cache
from itertools import accumulate

USERS, ITEMS, TASTES, CLICKS, DAYS = 4000, 5000, 50, 50, 100

random.seed(1)
peers = [range(taste, ITEMS, TASTES) for taste in range(TASTES)]
sequels = [random.sample(peers[item % TASTES], 8) for item in range(ITEMS)]
appeal = [random.uniform(1, 4) for _ in range(ITEMS)]
best_day = [random.uniform(0, DAYS) for _ in range(ITEMS)]


@cache
def chances(taste: int, day: int) -> list[float]:
    return list(
        accumulate(appeal[i] * (1 + 2 * (abs(day - best_day[i]) < 10)) for i in peers[taste])
    )


print("user,item,time")
for user in range(USERS):
    taste, other = random.sample(range(TASTES), 2)
    clicks: list[int] = []
    for day in sorted(random.uniform(0, DAYS) for _ in range(CLICKS)):
        chance = random.random() if clicks else 1
        if chance < 0.15:
            item = random.choice(clicks)
        elif chance < 0.35:
            item = random.choice(sequels[clicks[-1]])
        elif chance < 0.55:
            item = random.choice(sequels[random.choice(clicks[-20:])])
        else:
            if random.random() < 0.2:
                taste, other = other, taste
            [item] = random.choices(peers[taste], cum_weights=chances(taste, int(day)))
        clicks.append(item)
        print(user, item, round(day * 86400), sep=",")
