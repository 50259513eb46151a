roost_test(message roost_wire)
