roost_add_folders(.)
