-- The `taleloom` table: what Taleloom offers beyond KoboldAI.
local R = ...

local taleloom = {}

local function ids(value) return R.integers(value, "the token ids") end

-- The whole vocabulary at once. With no row, every row is meant.

function taleloom.bias(tokens, amount, row) R.outside("bias", ids(tokens), R.plain(amount), R.plain(row)) end
function taleloom.ban(tokens, row) taleloom.bias(tokens, -math.huge, row) end
function taleloom.allow_only(tokens, row) R.outside("allow_only", ids(tokens), R.plain(row)) end
function taleloom.top_k(count, row) R.outside("top_k", R.plain(count), R.plain(row)) end
function taleloom.best(count, row) return table.unpack(R.outside("best", R.plain(count), R.plain(row))) end

function taleloom.tokens_containing(text)
    R.expect(text, "string", "the text")
    return R.copy(R.recall("tokens_containing", text, text))
end

-- Rules and stoppers for this turn

function taleloom.ban_phrase(text) R.ask("add_rule", "ban", R.plain(text)) end
function taleloom.stop_at(text) R.ask("add_rule", "stop", R.plain(text)) end
function taleloom.stop(row) R.ask("stop_row", R.plain(row)) end

function taleloom.bias_phrase(text, amount)
    R.expect(text, "string", "the phrase")
    R.expect(amount, "number", "the bias")
    R.ask("add_rule", "bias", text .. "=" .. amount)
end

-- The outline, and proposals for its text. `first` and `last` count bytes, as string.find does.

function taleloom.outline() return R.ask("outline") end
function taleloom.text(id) return R.ask("entry_text", R.plain(id)) end

local function propose(is_comment, id, first, last, text)
    R.ask("propose", is_comment, R.plain(id), R.plain(first), R.plain(last), R.plain(text))
end

function taleloom.suggest(id, first, last, text) propose(false, id, first, last, text) end
function taleloom.comment(id, first, last, text) propose(true, id, first, last, text) end

-- State that is kept with the story. It stays one table, so a script may hold on to it.

local state, stored, turn, json

local function read_state()
    local text = R.ask("state")
    turn = R.order.turn
    if text == stored and text == json.encode(state) then return end
    stored = text
    for key in pairs(state) do state[key] = nil end
    for key, value in pairs(json.decode(text)) do state[key] = value end
end

table.insert(R.on_entry, function()
    if state and turn ~= R.order.turn then read_state() end
end)

table.insert(R.on_exit, function()
    if not state or R.order.phase == "genmod" then return end
    local storable, text = pcall(json.encode, state)
    if not storable then R.fail("taleloom.state cannot be stored: " .. text) end
    if text ~= stored then R.ask("set_state", text) end
    stored = text
end)

R.env.taleloom = setmetatable(taleloom, {
    __index = function(_, key)
        if key == "state" and not state then
            state, json = {}, load(R.ask("module", "json", true).source, "=taleloom")()
            read_state()
        end
        return key == "state" and state or nil
    end,
    __newindex = function(_, key, value)
        if key == "state" then R.fail("taleloom.state cannot be replaced; change its fields") end
        rawset(taleloom, key, value)
    end,
})
