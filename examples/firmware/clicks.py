#!/usr/bin/env python3
"""Prints made-up clicks on 5,000 items, as Matrix Market. Each user keeps to two of 50 tastes."""

import random

USERS, ITEMS, TASTES, CLICKS_PER_TASTE = 2000, 5000, 50, 15

random.seed(1)
print("%%MatrixMarket matrix coordinate pattern general")
print(USERS, ITEMS, USERS * 2 * CLICKS_PER_TASTE)
for user in range(USERS):
    for taste in random.sample(range(TASTES), 2):
        for item in random.sample(range(taste, ITEMS, TASTES), CLICKS_PER_TASTE):
            print(user + 1, item + 1)
