find_library(ROOST_RABBITMQ rabbitmq REQUIRED)
find_package(OpenSSL REQUIRED)

roost_module(providers
  PUBLIC roost_runtime roost_broker roost_client roost_config
  PRIVATE roost_json roost_openwire roost_selector roost_wire OpenSSL::SSL ${ROOST_RABBITMQ})
# Its files are small and share heavy headers, so they compile faster together.
set_target_properties(roost_providers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
