-- A readable string for any value.
local function marker(name) return setmetatable({}, { __tostring = function() return name end }) end

local inspect = { KEY = marker("inspect.KEY"), METATABLE = marker("inspect.METATABLE") }

local ESCAPES = { ["\a"] = "\\a", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n", ["\r"] = "\\r",
    ["\t"] = "\\t", ["\v"] = "\\v", ["\\"] = "\\\\" }
local RANKS = { number = 1, boolean = 2, string = 3 }

local function quoted(text)
    text = text:gsub("()([%c\\])", function(at, character)
        local digit_follows = text:find("^%d", at + 1)
        return ESCAPES[character] or (digit_follows and "\\%03d" or "\\%d"):format(character:byte())
    end)
    if text:find('"') and not text:find("'") then return "'" .. text .. "'" end
    return '"' .. text:gsub('"', '\\"') .. '"'
end

local function is_name(key)
    return type(key) == "string" and key:find("^[%a_][%w_]*$") and load("return {" .. key .. "=1}")
end

local function before(a, b)
    local kind, other = type(a), type(b)
    if kind ~= other then
        local rank, other_rank = RANKS[kind] or 4, RANKS[other] or 4
        return rank < other_rank or (rank == other_rank and kind < other)
    end
    if kind == "number" or kind == "string" then return a < b end
    return tostring(a) < tostring(b)
end

local function metatable_of(value)
    local metatable = getmetatable(value)
    return type(metatable) == "table" and metatable or nil
end

--- The length of the array part, and the other keys in order.
local function split(source)
    local length, keys = 0, {}
    while rawget(source, length + 1) ~= nil do length = length + 1 end
    for key in next, source do
        if math.type(key) ~= "integer" or key < 1 or key > length then keys[#keys + 1] = key end
    end
    table.sort(keys, before)
    return length, keys
end

local function count_tables(value, counts)
    if type(value) == "table" then
        counts[value] = (counts[value] or 0) + 1
        if counts[value] == 1 then
            for key, item in next, value do
                count_tables(key, counts)
                count_tables(item, counts)
            end
            count_tables(metatable_of(value), counts)
        end
    end
    return counts
end

local function extended(path, ...)
    return table.move({ ... }, 1, select("#", ...), #path + 1, table.move(path, 1, #path, 1, {}))
end

local function processed(process, item, path, copies)
    if item == nil or copies[item] then return item and copies[item] end
    local result = process(item, path)
    if type(result) ~= "table" then return result end
    local copy = {}
    copies[item] = copy
    for key, value in next, result do
        local new_key = processed(process, key, extended(path, key, inspect.KEY), copies)
        if new_key ~= nil then copy[new_key] = processed(process, value, extended(path, new_key), copies) end
    end
    local metatable = processed(process, metatable_of(result), extended(path, inspect.METATABLE), copies)
    return setmetatable(copy, type(metatable) == "table" and metatable or nil)
end

function inspect.inspect(root, options)
    options = options or {}
    local depth, newline, indent = options.depth or math.huge, options.newline or "\n", options.indent or "  "
    if options.process then root = processed(options.process, root, {}, {}) end
    local counts, numbers, last_number = count_tables(root, {}), {}, {}

    local function number_of(value)
        if not numbers[value] then
            last_number[type(value)] = (last_number[type(value)] or 0) + 1
            numbers[value] = last_number[type(value)]
        end
        return numbers[value]
    end

    local function show(value, level)
        local kind = type(value)
        if kind == "string" then return quoted(value) end
        if value == nil or RANKS[kind] or value == inspect.KEY or value == inspect.METATABLE then
            return tostring(value)
        end
        if kind ~= "table" or numbers[value] then return ("<%s %d>"):format(kind, number_of(value)) end
        if level >= depth then return "{...}" end

        local opening = counts[value] > 1 and ("<%d>{"):format(number_of(value)) or "{"
        local length, keys = split(value)
        local items, line = {}, newline .. indent:rep(level + 1)
        for index = 1, length do items[index] = " " .. show(rawget(value, index), level + 1) end
        for _, key in ipairs(keys) do
            local name = is_name(key) and key or "[" .. show(key, level + 1) .. "]"
            items[#items + 1] = line .. name .. " = " .. show(rawget(value, key), level + 1)
        end
        if metatable_of(value) then
            items[#items + 1] = line .. "<metatable> = " .. show(metatable_of(value), level + 1)
        end
        local closing = #items > length and newline .. indent:rep(level) or length > 0 and " " or ""
        return opening .. table.concat(items, ",") .. closing .. "}"
    end

    return show(root, 0)
end

return setmetatable(inspect, { __call = function(_, ...) return inspect.inspect(...) end })
