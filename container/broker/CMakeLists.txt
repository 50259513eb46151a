roost_module(broker PUBLIC roost_wire)
