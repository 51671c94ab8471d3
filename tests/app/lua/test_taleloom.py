"""The `taleloom` table."""

import numpy as np


def test_whole_vocabulary_operations_agree_with_lua_loops(stage):
    stage.set(count=2, tokens=1)
    stage.hooks(
        genmod="""local first, second = table.unpack(kobold.logits)
        local before = table.move(first, 1, #first, 1, {})
        first[6] = 1; taleloom.bias({ 5, 6 }, 2.5, 1); same(first[6], 3.5); same(second[6], before[6])
        assert(math.abs(first[7] - before[7] - 2.5) < 1e-5)
        taleloom.ban(9); same(first[10], -math.huge); same(second[10], -math.huge)
        taleloom.bias(9, math.huge); same(first[10], -math.huge)
        local ids, scores = taleloom.best(3, 2); local sorted = table.move(second, 1, #second, 1, {})
        table.sort(sorted, function(a, b) return a > b end)
        for i = 1, 3 do same(scores[i], sorted[i]); same(second[ids[i] + 1], sorted[i]) end
        taleloom.top_k(3, 2); taleloom.allow_only({ 300, 301 }, 1)
        for _, row in ipairs(kobold.logits) do
            local kept = {}; for i, v in ipairs(row) do if v > -math.huge then kept[#kept + 1] = i - 1 end end
            print(table.concat(kept, ' '))
        end
        table.sort(ids); print(table.concat(ids, ' '))
        raises(taleloom.ban, -1); raises(taleloom.ban, 5, 3); raises(taleloom.top_k, 0); raises(taleloom.bias, 5)
        raises(taleloom.stop_at, 'x')""",
        inmod="raises(taleloom.ban, 5); print(table.concat(taleloom.tokens_containing('he'), ' '))",
    )
    stage.turn("Once")
    containing, first, second, best = stage.printed
    pieces = stage.loaded.model.tokenizer.pieces
    assert containing.split() == list(map(str, np.flatnonzero([b"he" in p for p in pieces])))
    assert (first, second) == ("300 301", best)


def test_one_alternative_can_be_stopped(stage):
    stage.set(count=2)
    stage.hooks(genmod="if kobold.generated_cols == 1 then taleloom.stop(1) end")
    stage.turn("Once")
    assert [(len(p.tokens), p.finish) for p in stage.written] == [(2, "halted"), (4, "length")]


def test_phrase_rules_hold_for_one_turn(stage):
    stage.set(tokens=6, dry_multiplier=0, repetition_penalty=1)
    stage.hooks(
        inmod="""turn = (turn or 0) + 1; raises(taleloom.ban_phrase, ''); raises(taleloom.bias_phrase, 'x', 999)
            if turn == 1 then taleloom.ban_phrase('QQ') elseif turn == 2 then taleloom.stop_at('qqq')
            elseif turn == 3 then taleloom.bias_phrase('z', 90) end""",
        genmod="""local q, z = kobold.encode('q')[1], kobold.encode('z')[1]
            taleloom.allow_only({ q, z }); kobold.logits[1][q + 1], kobold.logits[1][z + 1] = 9, 0""",
    )
    outputs = [stage.turn("Once").outputs[0] for _ in range(4)]
    assert outputs == ["zzzzzq", "", "zzzzzz", "qqqqqq"]  # a ban refuses a phrase's start
    assert (stage.story.settings.ban, stage.story.settings.stop) == ((), ())


def test_state_is_kept_with_the_story_and_follows_undo(stage):
    stage.hooks(
        top="local state = taleloom.state; raises(function() taleloom.state = {} end)",
        genmod="state.tokens = (state.tokens or 0) + 1; state.bag = { 'rope', gold = nil }",
        outmod="print(state.tokens, state.bag[1])",
    )
    seen = []
    for before in [lambda: None, stage.host.reload, lambda: [stage.story.undo() for _ in "12"]]:
        before()
        stage.turn("Once")
        seen += stage.printed
    assert seen == ["4\trope", "8\trope", "8\trope"]


def test_state_that_cannot_be_stored_is_an_error(stage):
    stage.hooks(inmod="taleloom.state.f = print")
    stage.turn("Once", fails=True)
    assert "taleloom.state cannot be stored: JSON cannot hold a function" in stage.errors[0]
