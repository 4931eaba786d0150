// A library such as the CUDA runtime is torn down when the process exits, and a thread that is
// inside it then may crash. This guards the threads that nobody joins.
#pragma once

// Call this once that library has started, so that the guard comes before its teardown.
void exit_guard_install(void);
// Between these two, an exit waits for up to two seconds. Once the process is exiting, the first
// never returns.
void exit_guard_enter(void);
void exit_guard_leave(void);
