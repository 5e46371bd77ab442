; Read after ecmascript.scm.
(class_heritage [(identifier) (member_expression)] @inherits)
((comment) @import (#match? @import "^/[*][*](.|\n)*(@import|import[(])"))
