roost_test(broker roost_broker)
