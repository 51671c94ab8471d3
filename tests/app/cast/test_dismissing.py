def test_a_row_is_dismissed_remembered_and_brought_back(story, cli):
    story.type(0, 0, "So said Odile Marsh to Tamsin, and Odile told Tamsin.")
    story.close()

    def rows(*flags):
        listed = cli.json("cast", story.path, *flags)
        return [each["name"] for each in listed["names"]], listed["ignored"]

    assert rows("--ignore", "odile") == rows() == (["Tamsin"], ["Odile Marsh"])
    assert "Nobody" in cli.refusal("cast", story.path, "--ignore", "Nobody")
    assert rows("--bring-back", "Odile Marsh") == rows() == (["Odile Marsh", "Tamsin"], [])
