"""The use cases behind the API and the commands for projects. Each checks what its caller may do."""
