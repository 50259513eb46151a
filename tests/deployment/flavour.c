const char* flavour(void) { return FLAVOUR; }
