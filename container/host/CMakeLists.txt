roost_module(host PUBLIC roost_wire PRIVATE roost_selector)
