roost_test(ipc roost_ipc)
