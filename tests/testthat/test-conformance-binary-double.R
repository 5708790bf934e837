test_binary_operations("double")
