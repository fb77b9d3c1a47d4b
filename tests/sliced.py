"""Checks the Vulkan variants of tests/plugins/sliced."""


def assert_views_are_tried(tool, *arguments):
    done = tool("check", *tool.plugin("sliced"), *arguments, "--format", "json", status=3)
    exposed = {found["variant"]: found["provoked"] for found in done.json["findings"]}
    assert exposed == {
        "negated/vulkan/no-offset": ["offset-views"],
        "negated/vulkan/dense-output": ["strided-views"],
    }
