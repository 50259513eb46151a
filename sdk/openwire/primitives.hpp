// OpenWire's primitive maps and stream bodies, to and from the maps and lists of roost/collections.hpp.
// Pure functions, for any thread. What is malformed or nested too deep throws FormatError.
#pragma once

#include <roost/collections.hpp>

namespace roost::openwire {

/// Each appends the encoding that a MapView or ListView reads.
void readPrimitiveMap(std::string_view input, std::string& map);
void readStream(std::string_view input, std::string& list);

void writePrimitiveMap(MapView map, std::string& output);
void writeStream(ListView list, std::string& output);

}  // namespace roost::openwire
