/* Finds the topics of raw text, with a model that the command fitted to notes.txt. */
#include <string.h>

#include "board.h"
#include "lorank.h"
#include "topics.h"

static const char* const notes[] = {
    "Knead the DOUGH, then oil the bicycle's chain!",
    "Der TEIG und das Mehl fu\xCC\x88r süße Brötchen.", /* One umlaut is a separate accent. */
    "Тесто и МУКА для булочек; потом цепь.",
    "用面粉做面包，再修自行车。",
};

static uint64_t words[LORANK_COUNT_SIZE(1, 100) / 8], scratch[TOPICS_SCRATCH / 8];

int main(void) {
  const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
  lorank_model model = {.size = sizeof model};
  if (lorank_model_open(&model, topics, TOPICS_SIZE, LORANK_ISA_BEST, NULL)) return 1;
  for (size_t note = 0; note < sizeof notes / sizeof *notes; ++note) {
    const lorank_text text = {notes[note], (uint32_t)strlen(notes[note])};
    lorank_matrix counts;
    float mixture[TOPICS_RANK];
    if (lorank_model_count(&model, &text, 1, &counts, NULL, words, sizeof words, NULL) ||
        lorank_model_infer(&model, &counts, mixture, &workspace, NULL)) {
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
