# Which files import `re` but not `json`? The last expression is the result.
users = {hit["path"] for hit in grep(r"^import re$", "*.py")}
with_json = {hit["path"] for hit in grep(r"^import json$", "*.py")}
sorted(users - with_json)
