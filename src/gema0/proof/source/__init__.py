"""Reading Python, JavaScript, TypeScript and Go sources through one kind of syntax tree."""
