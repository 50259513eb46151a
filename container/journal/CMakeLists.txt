find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
roost_module(journal PUBLIC roost_platform)
target_include_directories(roost_journal SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
