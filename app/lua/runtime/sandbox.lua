-- The globals that a script sees.
local R = ...
local debug, io, math, os, string, table, coroutine = debug, io, math, os, string, table, coroutine
local load, select, tostring, type = load, select, tostring, type

local INSTRUCTIONS_BETWEEN_NOTES = 100000
local SLOW_MATCH = 1e7 -- steps that a pattern could take, past which its line is noted first
local MOST_PATTERNS = 1000
local LONGEST_LINE = 4000

local env = {}
R.env = env

local function pick(source, names, target)
    target = target or {}
    for name in names:gmatch("%S+") do target[name] = source[name] end
    return target
end

local function copy(source)
    local target = {}
    for name, value in pairs(source) do target[name] = value end
    return target
end

-- A script that hangs is killed, so it leaves word of where it is as it goes.

local function note_place()
    local place = R.place()
    if place then R.note_place(place) end
end

local create, wrap, sethook, gsub = coroutine.create, coroutine.wrap, debug.sethook, string.gsub

function R.thread(body)
    local thread = create(body)
    sethook(thread, note_place, "", INSTRUCTIONS_BETWEEN_NOTES)
    return thread
end

local repeats, patterns = {}, 0 -- how many repeated items each pattern has

local function count_repeats(pattern)
    if patterns >= MOST_PATTERNS then repeats, patterns = {}, 0 end
    repeats[pattern], patterns = select(2, gsub(pattern, "[-*+?]", "")), patterns + 1
    return repeats[pattern]
end

local function watched(text, pattern, ...)
    if type(text) == "string" and type(pattern) == "string" then
        local worst = (#text + 1.0) ^ ((repeats[pattern] or count_repeats(pattern)) + 1)
        if worst > SLOW_MATCH then note_place() end
    end
    return text, pattern, ...
end

local find, match, gmatch = string.find, string.match, string.gmatch -- errors use these names
function string.find(...) return find(watched(...)) end
function string.match(...) return match(watched(...)) end
function string.gmatch(...) return gmatch(watched(...)) end
function string.gsub(...) return gsub(watched(...)) end

pick(_G, [[assert collectgarbage error ipairs pairs pcall rawequal select tonumber tostring type xpcall
           _VERSION]], env)
env._G, env.connectgarbage = env, collectgarbage
env.string, env.table, env.utf8 = copy(string), copy(table), copy(utf8)
env.package = { config = package.config }

env.coroutine = copy(coroutine)
env.coroutine.create = R.thread
function env.coroutine.wrap(body)
    R.expect(body, "function", "a coroutine's body")
    return wrap(function(...)
        sethook(note_place, "", INSTRUCTIONS_BETWEEN_NOTES)
        return body(...)
    end)
end

function env.load(chunk, name, mode, ...)
    if mode ~= nil and mode ~= "t" then R.fail("load takes only text") end
    if select("#", ...) == 0 then return load(chunk, name, "t", env) end
    return load(chunk, name, "t", ...)
end

-- The log

local function log(level, ...)
    local words = table.pack(...)
    for index = 1, words.n do words[index] = tostring(words[index]) end
    R.ask("log", level, table.concat(words, "\t", 1, words.n):sub(1, LONGEST_LINE))
end

function env.print(...) log("print", ...) end

local warnings_on = true
function env.warn(first, ...)
    if select("#", ...) == 0 and (first == "@on" or first == "@off") then
        warnings_on = first == "@on"
    elseif warnings_on then
        log("warning", first, ...)
    end
end

-- math

env.math = copy(math)
function env.math.randomseed() env.warn("math.randomseed does nothing; use require('mt19937ar')") end
env.math.atan2 = math.atan
function env.math.cosh(x) return (math.exp(x) + math.exp(-x)) / 2 end
function env.math.sinh(x) return (math.exp(x) - math.exp(-x)) / 2 end
function env.math.tanh(x) return 1 - 2 / (math.exp(2 * x) + 1) end
function env.math.pow(x, y) return x ^ y end
function env.math.log10(x) return math.log(x, 10) end
function env.math.ldexp(x, exponent) -- in two halves, since 2^exponent alone may overflow
    return x * 2.0 ^ (exponent // 2) * 2.0 ^ (exponent - exponent // 2)
end
function env.math.frexp(x)
    if x == 0 or x ~= x or math.abs(x) == math.huge then return x + 0.0, 0 end
    local exponent = math.floor(math.log(math.abs(x), 2)) + 1
    local fraction = env.math.ldexp(x, -exponent)
    if math.abs(fraction) < 0.5 then return fraction * 2, exponent - 1 end
    if math.abs(fraction) >= 1 then return fraction / 2, exponent + 1 end
    return fraction, exponent
end

-- io: the standard streams lead to the log, and the only real files are config files.

local streams, unfinished = {}, {}

local function stream(level)
    local file = {}
    function file:write(...)
        local text = (unfinished[level] or "") .. table.concat({ ... })
        local lines, rest = text:match("^(.*)\n(.*)$")
        unfinished[level] = (rest or text):sub(1, LONGEST_LINE)
        if lines then log(level, lines) end
        return self
    end
    function file.read(_, format) return (format == "a" or format == "*a") and "" or nil end
    function file.lines() return function() end end
    function file.seek() return 0 end
    function file:flush() return self end
    function file.setvbuf() return true end
    function file.close() return nil, "cannot close standard file" end
    streams[file] = true
    return file
end

table.insert(R.on_exit, function()
    for level, text in next, unfinished do
        unfinished[level] = nil
        if text ~= "" then log(level, text) end
    end
end)

env.io = { stdin = stream("print"), stdout = stream("print"), stderr = stream("warning") }
local current = { input = env.io.stdin, output = env.io.stdout }
local NO_FILES = "a script cannot open files by name; use kobold.get_config_file()"

function env.io.type(file) return streams[file] and "file" or io.type(file) end
for _, direction in ipairs({ "input", "output" }) do
    env.io[direction] = function(file)
        if file ~= nil then current[direction] = env.io.type(file) and file or R.fail(NO_FILES) end
        return current[direction]
    end
end
function env.io.lines(name, ...) return name ~= nil and R.fail(NO_FILES) or current.input:lines(...) end
function env.io.read(...) return current.input:read(...) end
function env.io.write(...) return current.output:write(...) end
function env.io.flush() return current.output:flush() end
function env.io.close(file) return (file or current.output):close() end

-- os and debug

env.os = pick(os, "clock date difftime time")
function env.os.getenv() return nil end
function env.os.exit() end
function env.os.tmpname() R.fail(NO_FILES) end

env.debug = pick(debug, "traceback")
function env.debug.gethook() return nil end
function env.debug.sethook() end
function env.debug.getuservalue() return nil, false end
function env.debug.setuservalue() return nil end
function env.debug.getmetatable(value) return env.getmetatable(value) end
function env.debug.setmetatable(value, metatable) return env.setmetatable(value, metatable) end
env.debug.upvalueid = debug.upvalueid
function env.debug.getinfo(target, ...)
    local info = debug.getinfo(type(target) == "number" and target + 1 or target, ...)
    if info then info.func = nil end -- it could be one of the runtime's own
    return info
end

-- require

local loaded = pick(env, "string table utf8 coroutine math io os debug package")
R.loaded = loaded

function env.require(name)
    R.expect(name, "string", "a module's name")
    if loaded[name] == nil then
        local module = R.ask("module", name)
        local chunk, message = load(module.source, "@" .. module.filename, "t", env)
        local result = (chunk or R.fail(message))()
        loaded[name] = result == nil or result
    end
    return loaded[name]
end
