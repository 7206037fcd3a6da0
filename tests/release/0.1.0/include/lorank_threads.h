/* A ready executor for lorank, on POSIX threads. Link with -llorank_threads.
 *
 *     lorank_executor threads = lorank_threads_make(0);
 *     workspace.executor = &threads;
 *
 * Its threads end before each call returns, so there is nothing to destroy, it may be shared, and
 * it works after fork. If a thread cannot be started, the others do its share. */
#ifndef LORANK_THREADS_H
#define LORANK_THREADS_H

#include "lorank.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LORANK_MAX_THREADS 256u

/* `thread_count` 0 means one for each core that this process may use. */
LORANK_API lorank_executor lorank_threads_make(uint32_t thread_count);

#ifdef __cplusplus
}
#endif

#endif /* LORANK_THREADS_H */
