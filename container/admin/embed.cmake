# Writes OUTPUT, a source file that defines consoleAssets() from the files in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} contents)
  string(REPLACE "index.html" "" path ${name})
  string(APPEND entries "      Asset{\"/${path}\", R\"asset(${contents})asset\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"admin/assets.hpp\"

#include <array>

std::span<const roost::admin::Asset> roost::admin::consoleAssets() {
  static const std::array assets{
${entries}  };
  return assets;
}
")
