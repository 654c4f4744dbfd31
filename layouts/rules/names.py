"""What a rules file is called. This is apart from the parser, which a project with none never imports."""

import re

FILE_NAME = re.compile(r"(?i)implementation-memory(?:-(.+))?\.md")
