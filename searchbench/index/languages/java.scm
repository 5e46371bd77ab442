(class_declaration name: (identifier) @name) @definition.class
(interface_declaration name: (identifier) @name) @definition.class
(enum_declaration name: (identifier) @name) @definition.class
(record_declaration name: (identifier) @name) @definition.class
(annotation_type_declaration name: (identifier) @name) @definition.class
(method_declaration name: (identifier) @name) @definition.function
(constructor_declaration name: (identifier) @name) @definition.function
(compact_constructor_declaration name: (identifier) @name) @definition.function

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import

(superclass (_) @inherits)
(super_interfaces (type_list (_) @inherits))
(extends_interfaces (type_list (_) @inherits))
(method_invocation !object name: (identifier) @calls)
(method_invocation object: [(identifier) (this) (super)] @references)
(field_access object: (identifier) @references)
(method_reference . [(identifier) (this)] @references)
(annotation name: (_) @references)
(marker_annotation name: (_) @references)
(type_identifier) @references
