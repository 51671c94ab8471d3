"""Loading, the globals, config files and modules."""

import base64
import json
import math
import random
import re

import numpy as np
import pytest

from taleloom.app.lua.files import lualibs_folder, parse_header, shipped_folder
from taleloom.app.lua.kobold_settings import NAMES


@pytest.mark.parametrize(
    ("source", "name", "description"),
    [
        ("-- Name\n-- One\n--   Two\n\n-- No", "Name", "One\nTwo"),
        ("  ---- - Na\x1bme  \n--One\nx = 1\n-- No", "Name", "One"),
        ("x = 1\n-- No", "file.lua", ""),
        ("\n-- No", "file.lua", ""),
        ("--[[ Name\nOne\n\nTwo ]]\n-- Three\nx = 1", "Name", "One\n\nTwo\nThree"),
        ("-- Name\n--[[One\nTwo]] x = 1\n-- No", "Name", "One\nTwo"),
        ("--[[Name]]\n-- One", "Name", "One"),
    ],
)
def test_the_header(source, name, description):
    header = parse_header("file.lua", source)
    assert (header.modulename, header.description) == (name, description)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_script_as_windows_saves_it(stage, encoding):
    source = "#!/usr/bin/lua\r\n-- Le café est déjà prêt\r\nprint('café')\r\nreturn {}\r\n"
    stage.add(source.encode(encoding))
    stage.turn("Once")
    assert stage.printed == ["café"]


def test_a_missing_file_is_skipped(stage):
    stage.hooks().unlink()
    stage.hooks(inmod="print('ran')")
    stage.turn("Once")
    assert [text.split(":")[0] for text in stage.printed] == ["Skipped", "ran"]


def test_exactly_these_globals(stage):
    stage.hooks(
        top="""local function names(t) local n = {}; for k in pairs(t) do n[#n + 1] = k end
            table.sort(n); print(table.concat(n, ' ')) end
        for _, t in ipairs{ _G, io, os, debug, package, utf8, coroutine } do names(t) end
        same(_VERSION, 'Lua 5.4'); same(math.tointeger('3'), 3); same(_G._G, _G)
        for i = 1, 2 do i = i + 1 end"""
    )
    stage.turn("Once")
    assert [set(line.split()) for line in stage.printed] == [
        set(names.split())
        for names in [
            "assert error getmetatable ipairs load next pairs pcall print rawequal rawget rawlen "
            "rawset require select setmetatable tonumber tostring type warn xpcall _G _VERSION "
            "kobold taleloom collectgarbage connectgarbage string table utf8 coroutine math io os "
            "debug package",
            "read write flush close type stdin stdout stderr input output lines",
            "clock date difftime time getenv tmpname exit",
            "traceback getinfo gethook sethook getmetatable setmetatable getuservalue setuservalue "
            "upvalueid",
            "config",
            "char charpattern codepoint codes len offset",
            "close create isyieldable resume running status wrap yield",
        ]
    ]


def test_scripts_share_nothing_and_reach_nothing(stage):
    stage.hooks(
        top="""shared, string.foo, table.foo = 1, print, 1; require('json').foo = 1
        raises(function() return ('x'):foo() end)"""
    )
    stage.hooks(
        top="""same(shared, nil); same(string.foo, nil); same(require('json').foo, nil)
        same(os.getenv('PATH'), nil); raises(os.tmpname); os.exit(1)
        same(load('return io.open or python or dofile')(), nil); same(load('return _G')(), _G)
        same(load('return x', 'name', 't', { x = 5 })(), 5)
        raises(load, '', 'name', 'b'); raises(load, '', 'name', 'bt')
        same(load(string.dump(function() end)), nil)
        for level = 0, 9 do same((debug.getinfo(level, 'fl') or {}).func, nil) end
        same(debug.getinfo(1, 'S').short_src, 'script2.lua'); assert(debug.traceback():find('script2'))
        for _, t in ipairs{ kobold, kobold.story, kobold.settings, kobold.worldinfo } do
            same(type(debug.getmetatable(t)), 'string'); raises(debug.setmetatable, t, {}) end
        for _, value in pairs(kobold) do assert(type(value) ~= 'userdata') end
        for _, bad in ipairs{ 1 << 62, 0/0 } do xpcall(kobold.decode, function(e) same(type(e), 'string') end, { bad }) end
        same(io.read(), nil); same(io.read('a'), ''); same(io.lines()(), nil); same(io.type(io.stdout), 'file')"""
    )
    assert stage.turn("Once").outputs[0]


def test_the_log(stage):
    stage.hooks(
        top="""print(1, nil, 'a\\27b', setmetatable({}, { __tostring = function() return 'T' end }))
        warn('one', 2); warn('@off'); warn('unseen'); warn('@on'); math.randomseed(1)
        io.write('half ', 1); io.stdout:write(' line\\n'); io.stderr:write('unfinished')"""
    )
    stage.turn("Once")
    assert [(line.level, line.text[:24]) for line in stage.lines] == [
        ("print", "1\tnil\tab\tT"),
        ("warning", "one\t2"),
        ("warning", "math.randomseed does not"),
        ("print", "half 1 line"),
        ("warning", "unfinished"),
    ]


def test_the_older_math_functions(stage):
    calls = ["atan2(1, -2)", "cosh(1.5)", "sinh(-2)", "tanh(0.3)", "tanh(900)", "pow(2, 0.5)"]
    calls += [
        "log10(50)",
        "ldexp(0.75, 1024)",
        "frexp(8)",
        "frexp(-0.3)",
        "frexp(5e-324)",
        "frexp(0)",
    ]
    stage.hooks(top=" ".join(f"print(math.{call})" for call in calls))
    stage.turn("Once")
    for call, line in zip(calls, stage.printed, strict=True):
        expected = np.ravel(eval(call, vars(math).copy()))
        assert [float(word) for word in line.split()] == pytest.approx(expected, rel=1e-12)


def test_encode_and_decode(stage):
    tokenizer = stage.loaded.model.tokenizer
    text = " the sea é"
    stage.hooks(
        top=f"""local ids = kobold.encode('{text}'); print(table.concat(ids, ' '))
        same(kobold.decode(ids), '{text}'); same(getmetatable(ids), nil); same(math.type(ids[1]), 'integer')
        ids[1] = 0; assert(kobold.encode('{text}')[1] ~= 0); same(#kobold.encode(''), 0)
        same(kobold.decode({{}}), ''); same(select('#', kobold.decode(5)), 1)
        same(kobold.decode(kobold.encode(' ')[1] + 0.0), ' '); same(kobold.decode(1 << 40), '')
        same(kobold.decode(kobold.encode('é')[1]), '\\u{{FFFD}}'); print(kobold.decode(2))
        raises(kobold.encode, 5); raises(kobold.encode)
        for _, bad in ipairs{{ 'x', 1.5, {{ 1.5 }}, {{ 'x' }}, true }} do raises(kobold.decode, bad) end"""
    )
    stage.turn("Once")
    assert stage.printed == [
        " ".join(map(str, tokenizer.encode(text))),
        tokenizer.pieces[2].decode(),
    ]


def test_with_no_model_the_tokenizer_is_gpt2s(stage):
    stage.loaded = None
    stage.hooks(
        top="print(table.concat(kobold.encode('Hello world'), ' '), kobold.decode(50256), kobold.modeltype)"
    )
    stage.turn("Once")
    assert stage.printed == ["15496 995\t<|endoftext|>\treadonly"]


def test_the_config_file(stage):
    path = stage.hooks(
        top="""same(kobold.is_config_file_open, false)
        local f = kobold.get_config_file(); same(io.type(f), 'file'); same(f:read(1), nil)
        f:write(';-- settings\\nreturn 5\\n'); same(kobold.get_config_file(true), f); same(f:seek(), 22)
        same(kobold.is_config_file_open, true); f:seek('set'); same(load(f:read('a'))(), 5)
        f:close(); same(kobold.is_config_file_open, false)
        f = kobold.get_config_file(); same(f:lines('l')(), ';-- settings'); io.close(f)
        do local held <close> = kobold.get_config_file(true); same(held:read(1), nil) end
        same(kobold.is_config_file_open, false)""",
        outmod="kobold.get_config_file():write('never closed\\255')",
    )
    stage.turn("Once")
    assert path.with_name("script1.lua.conf").read_bytes() == b"never closed\xff"


def test_require(stage):
    (lualibs_folder() / "pack").mkdir(parents=True)
    for name, source in {
        "pack/init.lua": "return select('#', ...) .. mine",
        "pack/part.lua": "loads = (loads or 0) + 1",
        "base64.lua": "return 'the writer\\'s own'",
    }.items():
        (lualibs_folder() / name).write_text(source)
    (stage.folder / "beside.lua").write_text("return 1")
    stage.hooks(
        top="""mine = 'x'; same(require('bridge')(), kobold); same(require('string'), string)
        same(require('io'), io); same(require('pack'), '0x'); same(require('base64'), "the writer's own")
        same(require('pack.part'), true); require('pack.part'); same(loads, 1)
        for _, name in ipairs{ 'bit', 'beside', 'pack/part', 'pack..part', '', 'lupa' } do
            assert(raises(require, name):find('not found')) end"""
    )
    assert stage.turn("Once").outputs[0]


def test_the_mersenne_twister_is_the_standard_one(stage):
    stage.hooks(
        top="""local mt = require('mt19937ar'); local g = mt.new()
        print(g:genrand_int32(), g:genrand_int32(), g:genrand_int32())
        for _ = 4, 9999 do g:genrand_int32() end; print(g:genrand_int32())
        g:init_by_array({ 0x123, 0x234, 0x345, 0x456 }); print(g:genrand_int32(), g:genrand_int32(), g:genrand_int32())
        g:init_by_array({ 77, 5 }, 1); print(('%.17g'):format(g:genrand_res53()))
        g:randomseed(42 + (1 << 32)); local state, x = g:getState(), 1608637542
        same(state.mti, 624); same(state.mt[0], 42)
        for call, expected in pairs{ [{ 'genrand_int32' }] = x, [{ 'genrand_int31' }] = x >> 1,
            [{ 'genrand_real1' }] = x / (2^32 - 1), [{ 'genrand_real2' }] = x / 2^32, [{ 'random' }] = x / 2^32,
            [{ 'random', 6 }] = x % 6 + 1, [{ 'random', 10, 20 }] = 10 + x % 11 } do
            local other = mt.new(); other:setState(state); same(other[call[1]](other, table.unpack(call, 2)), expected)
        end
        print(g:genrand_real3())"""
    )
    stage.turn("Once")
    assert stage.printed == [
        "3499211612\t581869302\t3890346734",
        "4123659995",
        "1067595299\t955945823\t477289528",
        f"{random.Random(77).random():.17g}",
        "0.37454011442605",
    ]


def test_inspect(stage):
    cases = {
        "1.5": "1.5",
        "nil": "nil",
        r"""'a"b\n\1\\'""": r"""'a"b\n\1\\'""",
        r"""'\0011"\''""": r'''"\0011\"'"''',
        "{}": "{}",
        "{ 'a', 'b', print, type, print }": '{ "a", "b", <function 1>, <function 2>, <function 1> }',
        "{ 1, z = 1, ['a b'] = { y = 2 }, [true] = 3, [9] = 4, ['end'] = 5 }": (
            '{ 1,\n  [9] = 4,\n  [true] = 3,\n  ["a b"] = {\n    y = 2\n  },\n  ["end"] = 5,\n  z = 1\n}'
        ),
        "setmetatable({}, { 1 })": "{\n  <metatable> = { 1 }\n}",
        "loop": "<1>{ <table 1> }",
        "{ { { 1 } } }, { depth = 2 }": "{ { {...} } }",
        "{ a = 1 }, { newline = '|', indent = '_' }": "{|_a = 1|}",
        "setmetatable({ a = 1, b = 2 }, {}), { process = function(item, path) "
        "if path[#path] == inspect.KEY then return item:upper() end "
        "if item ~= 2 and path[#path] ~= inspect.METATABLE then return item end end }": "{\n  A = 1\n}",
    }
    stage.hooks(
        top="local inspect, loop = require('inspect'), {}; loop[1] = loop; same(inspect.inspect(1), '1') "
        + " ".join(f"print(inspect({arguments}))" for arguments in cases)
    )
    stage.turn("Once")
    assert stage.printed == list(cases.values())


def test_json_and_base64_agree_with_pythons(stage):
    value = {"a": [1, -2.5e-7, True, [], {"b": 'é😀"\\\n\x01/'}], "big": 2**53 + 1, "third": 1 / 3}
    stage.hooks(
        top=f"""local json, base64 = require('json'), require('base64')
        print(json.encode(json.decode([==[{json.dumps(value, indent=1)}]==])))
        for _, bad in ipairs{{ '', '[1,]', '{{"a" 1}}', '"x', '1 2', '"\\\\q"' }} do raises(json.decode, bad) end
        for _, bad in ipairs{{ print, 0/0, {{ 1, nil, 3 }}, {{ 1, a = 2 }} }} do raises(json.encode, bad) end
        for n = 0, 4 do local data = ('\\255\\254\\0a'):sub(1, n)
            print(base64.encode(data)); same(base64.decode(base64.encode(data)), data) end"""
    )
    stage.turn("Once")
    assert json.loads(stage.printed[0]) == value
    assert stage.printed[1:] == [base64.b64encode(b"\xff\xfe\0a"[:n]).decode() for n in range(5)]


def test_the_definitions_file_names_every_member(stage):
    stage.hooks(
        genmod="""local state = taleloom.state
        for _, t in ipairs{ kobold, taleloom } do for name in pairs(t) do print(name) end end"""
    )
    stage.turn("Once")
    defined = re.findall(r"@field (\w+)", (shipped_folder() / "meta/kobold.lua").read_text())
    assert {"logits", "top_k"} < {*stage.printed, *NAMES.values()} <= set(defined)
