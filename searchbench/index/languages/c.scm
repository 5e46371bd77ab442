(function_definition declarator: (function_declarator declarator: (_) @name)) @definition.function
(function_definition declarator: (_ (function_declarator declarator: (_) @name))) @definition.function
(function_definition
  declarator: (pointer_declarator (pointer_declarator (function_declarator declarator: (_) @name)))) @definition.function
(preproc_function_def name: (identifier) @name) @definition.function
(preproc_def name: (identifier) @binding value: (_))
(struct_specifier name: (_) @name body: (_)) @definition.class
(union_specifier name: (_) @name body: (_)) @definition.class
(enum_specifier name: (_) @name body: (_)) @definition.class
(type_definition declarator: (type_identifier) @binding.class)
(type_definition declarator: (pointer_declarator declarator: (type_identifier) @binding.class))

(preproc_include path: [(string_literal) (system_lib_string)] @import)

(init_declarator declarator: (identifier) @binding)
(init_declarator declarator: (_ declarator: (identifier) @binding))
(compound_statement (declaration declarator: (identifier) @binding))
(compound_statement (declaration declarator: (pointer_declarator declarator: (identifier) @binding)))
(preproc_params (identifier) @binding)
(parameter_declaration declarator: (identifier) @local)
(parameter_declaration declarator: (_ (identifier) @local))
(enumerator name: (identifier) @label)

(function_declarator declarator: (identifier) @declares)
[(identifier) (type_identifier)] @references
