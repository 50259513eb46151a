roost_add_plugin(billing billing.cpp)
roost_add_plugin(fulfilment fulfilment.cpp)

# What `run` needs.
add_custom_target(demo)
add_dependencies(demo roost billing fulfilment)
