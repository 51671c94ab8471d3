-- json.encode and json.decode. null is nil, an empty table is [], and keys are written in order.
local json = {}

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n",
    ["\r"] = "\\r", ["\t"] = "\\t" }
local UNESCAPES = { ["/"] = "/" }
for character, escape in pairs(ESCAPES) do UNESCAPES[escape:sub(2)] = character end

local function quoted(text)
    return '"' .. text:gsub('[%c"\\]', function(character)
        return ESCAPES[character] or ("\\u%04x"):format(character:byte())
    end) .. '"'
end

local function number_text(number)
    if number ~= number or math.abs(number) == math.huge then error("JSON has no " .. number, 0) end
    local short = tostring(number)
    return tonumber(short) == number and short or ("%.17g"):format(number)
end

local function encode(value, open)
    local kind = type(value)
    if kind == "nil" then return "null" end
    if kind == "boolean" then return tostring(value) end
    if kind == "number" then return number_text(value) end
    if kind == "string" then return quoted(value) end
    if kind ~= "table" then error("JSON cannot hold a " .. kind, 0) end
    if open[value] then error("JSON cannot hold a table that contains itself", 0) end
    open[value] = true
    local keys, items = {}, {}
    for key in pairs(value) do keys[#keys + 1] = key end
    local is_array = value[1] ~= nil or #keys == 0
    for index, key in ipairs(keys) do
        if is_array and value[index] == nil or not is_array and type(key) ~= "string" then
            error("a table must be an array without gaps, or have only string keys", 0)
        end
    end
    if not is_array then table.sort(keys) end
    for index, key in ipairs(keys) do
        items[index] = is_array and encode(value[index], open) or quoted(key) .. ":" .. encode(value[key], open)
    end
    open[value] = nil
    return (is_array and "[" or "{") .. table.concat(items, ",") .. (is_array and "]" or "}")
end

function json.encode(value) return encode(value, {}) end

function json.decode(text)
    if type(text) ~= "string" then error("json.decode takes a string", 2) end
    local at = 1

    local function fail() error("the JSON is not valid at byte " .. at, 0) end

    --- The pattern's match at the present position, which then moves past it.
    local function take(pattern)
        local found = text:match("^" .. pattern, at)
        at = at + (found and #found or 0)
        return found
    end

    local function code_unit() return tonumber(take("%x%x%x%x") or fail(), 16) end

    local function read_string()
        local parts = {}
        while true do
            parts[#parts + 1] = take('[^"\\\0-\31]*')
            if take('"') then return table.concat(parts) end
            if take("\\u") then
                local code = code_unit()
                if code >> 10 == 0x36 and text:find("^\\u[dD][c-fC-F]", at) and take("\\u") then
                    code = 0x10000 + ((code & 0x3ff) << 10) + (code_unit() & 0x3ff)
                end
                parts[#parts + 1] = utf8.char(code)
            else
                parts[#parts + 1] = UNESCAPES[(take("\\.") or ""):sub(2)] or fail()
            end
        end
    end

    local read_value

    local function read_items(closing, read_item)
        local items, count = {}, 0
        if take("%s*" .. closing) then return items end
        repeat
            count = count + 1
            read_item(items, count)
        until not take("%s*,")
        return take("%s*" .. closing) and items or fail()
    end

    function read_value()
        take("%s*")
        if take('"') then return read_string() end
        if take("%[") then return read_items("]", function(items, index) items[index] = read_value() end) end
        if take("{") then
            return read_items("}", function(items)
                local key = take('%s*"') and read_string() or fail()
                if not take("%s*:") then fail() end
                items[key] = read_value()
            end)
        end
        if take("true") then return true elseif take("false") then return false elseif take("null") then return nil end
        return tonumber(take("%-?%d[%d.eE+-]*") or "") or fail()
    end

    local value = read_value()
    if not take("%s*$") then fail() end
    return value
end

return json
