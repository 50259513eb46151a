roost_add_plugin(ledger ledger.cpp)
target_link_libraries(ledger PRIVATE Roost::sql)
