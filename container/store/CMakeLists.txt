roost_module(store PUBLIC roost_broker roost_journal)
