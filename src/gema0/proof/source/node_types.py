"""The types that the grammars give to each kind of node."""

CALLS = {"call", "call_expression", "new_expression"}
MEMBERS = {"attribute", "member_expression", "selector_expression"}
SUBSCRIPTS = {"subscript", "subscript_expression", "index_expression"}
STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal"}
ASSIGNMENTS = {"assignment", "assignment_expression", "assignment_statement", "short_var_declaration"}
STEPS = {"augmented_assignment", "augmented_assignment_expression", "update_expression", "inc_statement"}
DECLARATIONS = {"variable_declarator", "var_spec", "const_spec"}
OPERATIONS = {"binary_operator", "binary_expression", "comparison_operator", "boolean_operator"}
FUNCTIONS = {
    *("function_definition", "lambda", "function_declaration", "function_expression", "arrow_function"),
    *("method_definition", "method_declaration", "func_literal"),
}
