/* Finds the topics of raw text, with a model that the command fitted to notes.txt. */
#include "board.h"
#include "lorank.h"
#include "topics.h"

static const char* const notes[] = {
    "Knead the DOUGH, then oil the bicycle's chain!",
    "Der TEIG und das Mehl fu\xCC\x88r süße Brötchen.", /* One umlaut is a separate accent. */
    "Тесто и МУКА для булочек; потом цепь.",
    "用面粉做面包，再修自行车。",
};

static uint64_t memory[LORANK_TEXT_TOPICS_SIZE(TOPICS_RANK, 100) / 8];

int main(void) {
  for (uint32_t note = 0; note < sizeof notes / sizeof *notes; ++note) {
    float mixture[TOPICS_RANK];
    if (lorank_text_topics(topics, TOPICS_SIZE, notes[note], mixture, TOPICS_RANK, memory,
                           sizeof memory)) {
      return 1;
    }
    board_print("text ");
    board_print(notes[note]);
    board_print("\n");
    for (uint32_t topic = 0; topic < TOPICS_RANK; ++topic) {
      board_report("millionths", (int32_t)(1e6F * mixture[topic]));
    }
  }
  return 0;
}
