/* A library that cannot be deployed, in the way that its one definition names. */
#include <roost/abi.h>
#include <stdlib.h>

void roost_test_defined_nowhere(void);

#ifdef CRASHES_ON_LOAD
__attribute__((constructor)) static void give_up(void) { abort(); }
#endif

#ifdef NO_ENTRY
int roost_test_something_else;
#else
ROOST_EXPORT const roost_plugin* roost_plugin_entry(void) {
  static roost_plugin plugin = {sizeof plugin, ROOST_ABI_VERSION, 0, NULL};
#ifdef FUTURE_ABI
  plugin.abi_version += 1;
#endif
#ifdef MISSING_SYMBOL
  roost_test_defined_nowhere();
#endif
  return &plugin;
}
#endif
