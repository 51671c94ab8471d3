-- kobold.logits. A row stays a packed string until a script walks through it: building a table of
-- 150,000 numbers for every token would cost more than most scripts do.
local R = ...
local pack, unpack, move, spread = string.pack, string.unpack, table.move, table.unpack
local next, rawget, rawlen, rawset, setmetatable = next, rawget, rawlen, rawset, setmetatable
local number_type, tointeger = math.type, math.tointeger

local FLOAT_BYTES = 4
local STRIDE = 4096 -- cells in one call of pack or unpack
local TOUCHES_BEFORE_FILLING = 2000
local formats = setmetatable({}, {
    __index = function(known, count)
        known[count] = ("f"):rep(count)
        return known[count]
    end,
})

local packed = setmetatable({}, { __mode = "k" }) -- the rows that are not yet filled in
local logits, originals -- for this token: what the script sees, and what it was given

--- Makes a row a plain array. Until then it holds only the cells that the script has written.
local function fill(row)
    local data = packed[row]
    if not data then return row end
    packed[row] = nil
    local written, cols = {}, #data // FLOAT_BYTES
    for index, value in next, setmetatable(row, nil) do written[index] = value end
    for first = 1, cols, STRIDE do
        local count = math.min(STRIDE, cols - first + 1)
        move({ unpack(formats[count], data, (first - 1) * FLOAT_BYTES + 1) }, 1, count, first, row)
    end
    for index, value in next, written do row[index] = value end
    return row
end

local function lazy(row, data)
    local cols, touches = #data // FLOAT_BYTES, 0
    packed[row] = data
    return setmetatable(row, {
        __len = function() return cols end,
        __pairs = function() return next, fill(row), nil end,
        __index = function(_, key)
            local index = number_type(key) and tointeger(key)
            if not index or index < 1 or index > cols then return nil end
            touches = touches + 1
            if touches > TOUCHES_BEFORE_FILLING then return fill(row)[index] end
            return (unpack("f", data, (index - 1) * FLOAT_BYTES + 1))
        end,
        __newindex = function(_, key, value)
            touches = touches + 1
            if touches > TOUCHES_BEFORE_FILLING or value == nil then fill(row) end
            rawset(row, key, value)
        end,
    })
end

-- Whatever bypasses metamethods must find the row filled in.
function R.env.next(value, ...) return next(fill(value), ...) end
function R.env.rawget(value, ...) return rawget(fill(value), ...) end
function R.env.rawset(value, ...) return rawset(fill(value), ...) end
function R.env.rawlen(value) return rawlen(fill(value)) end
function R.env.getmetatable(value) return getmetatable(fill(value)) end
function R.env.setmetatable(value, ...) return setmetatable(fill(value), ...) end

local function fetch(rows)
    originals = {}
    for index = 1, R.order.rows do
        R.ask("lend_row", index - 1)
        originals[index] = R.read_row()
        local row = rows[index] or {}
        for key in next, row do row[key] = nil end
        rows[index] = lazy(row, originals[index])
    end
    return rows
end

function R.logits()
    if not logits and R.order.rows > 0 then logits = fetch({}) end
    return logits
end

function R.replace_logits(rows)
    logits, originals = rows, originals or {}
end

local function send_cells(index, row, cols)
    local ids, values = {}, {}
    for key, value in next, row do
        if number_type(key) then
            if not tointeger(key) or key < 1 or key > cols then
                R.fail(("kobold.logits[%d][%s] is outside the row"):format(index, key))
            elseif not number_type(value) then
                R.fail(("kobold.logits[%d][%d] must be a number"):format(index, key))
            end
            ids[#ids + 1], values[#values + 1] = key - 1, value + 0.0
        end
    end
    if #ids > 0 then R.ask("set_cells", index - 1, ids, values) end
end

local function send_row(index, row, cols)
    if type(row) ~= "table" or #fill(row) ~= cols then
        R.fail(("kobold.logits[%d] must keep its %d cells"):format(index, cols))
    end
    local parts = {}
    for first = 1, cols, STRIDE do
        local count = math.min(STRIDE, cols - first + 1)
        local numbers, part = pcall(pack, formats[count], spread(row, first, first + count - 1))
        if not numbers then R.fail(("kobold.logits[%d] must hold only numbers"):format(index)) end
        parts[#parts + 1] = part
    end
    local data = table.concat(parts)
    if data ~= originals[index] then
        R.write_row(data)
        R.ask("set_row", index - 1)
    end
end

table.insert(R.on_exit, function()
    if not logits then return end
    local rows, cols = R.order.rows, R.order.cols
    if #logits ~= rows then R.fail(("kobold.logits must keep its %d rows"):format(rows)) end
    for index = 1, rows do
        local row = logits[index]
        local only_cells_written = packed[row] and packed[row] == originals[index]
        ;(only_cells_written and send_cells or send_row)(index, row, cols)
    end
end)

table.insert(R.on_entry, function(same_token)
    logits = same_token and logits and fetch(logits) or nil
end)
