-- kobold.logits. Even copying 150,000 numbers for every token would cost more than most scripts do.
-- So a row is read in the shared memory at first, then from a packed copy, and becomes a table only
-- when a script walks through it.
local R = ...
local pack, unpack, move, spread = string.pack, string.unpack, table.move, table.unpack
local next, rawget, rawlen, rawset, setmetatable = next, rawget, rawlen, rawset, setmetatable
local number_type, tointeger = math.type, math.tointeger

local FLOAT_BYTES = 4
local STRIDE = 4096 -- cells in one call of pack or unpack
local TOUCHES_BEFORE_COPYING, TOUCHES_BEFORE_FILLING = 100, 2000
local formats = setmetatable({}, {
    __index = function(known, count)
        known[count] = ("f"):rep(count)
        return known[count]
    end,
})

-- A source has a row's `cols`, its `slot` in the shared memory, and its `data` once that is copied.
local sources = setmetatable({}, { __mode = "k" }) -- of the rows that are not yet filled in
local originals -- the sources that the script was given for this token
local token = {} -- holds `logits`, which in an upvalue would turn old and outlive a short step

collectgarbage("generational") -- so that one short step shows whether a script has kept a row

local function data_of(source)
    source.data = source.data or R.read_row(source.slot)
    return source.data
end

local function copy_all(some_sources)
    for _, source in next, some_sources do data_of(source) end
end

--- Makes a row a plain array. Until then it holds only the cells that the script has written.
local function fill(row)
    local source = sources[row]
    if not source then return row end
    sources[row] = nil
    local written, data, cols = {}, data_of(source), source.cols
    for index, value in next, setmetatable(row, nil) do written[index] = value end
    for first = 1, cols, STRIDE do
        local count = math.min(STRIDE, cols - first + 1)
        move({ unpack(formats[count], data, (first - 1) * FLOAT_BYTES + 1) }, 1, count, first, row)
    end
    for index, value in next, written do row[index] = value end
    return row
end

local function lazy(row, source)
    local cols, touches = source.cols, 0
    sources[row] = source
    return setmetatable(row, {
        __len = function() return cols end,
        __pairs = function() return next, fill(row), nil end,
        __index = function(_, key)
            local index = number_type(key) and tointeger(key)
            if not index or index < 1 or index > cols then return nil end
            touches = touches + 1
            if touches > TOUCHES_BEFORE_FILLING then return fill(row)[index] end
            if not source.data and touches <= TOUCHES_BEFORE_COPYING then
                return R.read_cell(source.slot, index - 1)
            end
            return (unpack("f", data_of(source), (index - 1) * FLOAT_BYTES + 1))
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
        local slot = (index - 1) % R.SHARED_ROWS
        if slot == 0 and not R.order.lent then
            copy_all(originals)
            R.ask("lend_rows", index - 1)
        end
        R.order.lent = false
        originals[index] = { slot = slot, cols = R.order.cols }
        local row = rows[index] or {}
        for key in next, row do row[key] = nil end
        rows[index] = lazy(row, originals[index])
    end
    return rows
end

function R.logits()
    if not token.logits and R.order.rows > 0 then token.logits = fetch({}) end
    return token.logits
end

function R.replace_logits(rows)
    token.logits, originals = rows, originals or {}
end

local function send_cells(index, row, cols)
    local cells = {}
    for key, value in next, row do
        if number_type(key) then
            if not tointeger(key) or key < 1 or key > cols then
                R.fail(("kobold.logits[%d][%s] is outside the row"):format(index, key))
            elseif not number_type(value) then
                R.fail(("kobold.logits[%d][%d] must be a number"):format(index, key))
            elseif value ~= value then
                R.fail(("kobold.logits[%d][%d] is NaN, not a number"):format(index, key))
            end
            cells[#cells + 1] = pack("i8f", key - 1, value)
        end
    end
    if #cells > 0 then R.tell("set_cells", index - 1, table.concat(cells)) end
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
    if not originals[index] or data ~= data_of(originals[index]) then
        copy_all(originals)
        R.write_row(data)
        R.ask("set_row", index - 1)
    end
end

--- The shared memory will be used again, so rows that the script has kept take their values along.
--- Gives whether there were any rows.
function R.give_back_logits()
    if not token.logits then return false end
    token.logits, originals = nil, nil
    collectgarbage("step")
    copy_all(sources)
    return true
end

table.insert(R.on_exit, function()
    if not token.logits then return end
    local rows, cols = R.order.rows, R.order.cols
    if #token.logits ~= rows then R.fail(("kobold.logits must keep its %d rows"):format(rows)) end
    for index = 1, rows do
        local row = token.logits[index]
        local only_cells_written = sources[row] and sources[row] == originals[index]
        ;(only_cells_written and send_cells or send_row)(index, row, cols)
    end
end)

table.insert(R.on_entry, function(same_token)
    if not same_token then return end
    R.order.lent = false -- the question may have changed them
    token.logits = token.logits and fetch(token.logits)
end)
