roost_test(config roost_config)
