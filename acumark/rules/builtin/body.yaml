# The detector names its landmarks as COCO does, so `body17` needs no rules of its own.
rules: {}
