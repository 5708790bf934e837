test_unary_operations("double")
