#include "shim/next.h"

#include <dlfcn.h>

_Atomic(void*) next_functions[NEXT_COUNT];

void* look_up_next(enum next which) {
#define NAME_OF_NEXT(name) #name,
  static const char* const names[] = {EACH_NEXT(NAME_OF_NEXT)};
  void* function = dlsym(RTLD_NEXT, names[which]);
  next_functions[which] = function;
  return function;
}

/* A signal handler may call them, and may not call dlsym. */
__attribute__((constructor)) static void look_up_all(void) {
  for (int which = 0; which < NEXT_COUNT; ++which) next_function(which);
}
