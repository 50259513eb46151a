roost_test(selector roost_selector)
