/* A ready executor for lorank, on std::thread. Link with -llorank_threads.
 *
 *     lorank_executor threads = lorank_threads_make(0);
 *     workspace.executor = &threads;
 *
 * As it is made, its threads end before each call returns, so there is nothing to destroy, it may
 * be shared, and it works after fork. If a thread cannot be started, the others do its share. */
#ifndef LORANK_THREADS_H
#define LORANK_THREADS_H

#include "lorank.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LORANK_MAX_THREADS 256u

/* `thread_count` 0 means one for each core that this process may use. */
LORANK_API lorank_executor lorank_threads_make(uint32_t thread_count);

/* Training has many short rounds, and is quicker on threads that wait for the next. With `keep` 1,
 * an executor from lorank_threads_make keeps its threads, until this is called with 0. Meanwhile it
 * serves one call at a time, and a forked child must not use it. */
LORANK_API void lorank_threads_keep(lorank_executor* threads, uint32_t keep);

#ifdef __cplusplus
}
#endif

#endif /* LORANK_THREADS_H */
