-- Substitutions
-- Replaces whole words and marks in what the model writes, such as "--" by a dash, or one spelling
-- by another. A capital letter is kept. Edit the list with Config.
local DEFAULTS = [[
# One rule a line: what the model writes = what you want.
-- = —
... = …
alright = all right
]]

local config <close> = kobold.get_config_file()
if not config:read(1) then config:write(DEFAULTS) end
config:seek("set")

local rules = {}

local function add_rule(from, to)
    rules[#rules + 1] = { from = from, to = to }
end

--- Whether a byte belongs to a letter. Dashes and curly quotes, U+2000 to U+206F, are not letters.
local function is_letter(text, at)
    if at < 1 or at > #text then return false end
    local code = utf8.codepoint(text, utf8.offset(text, 0, at))
    return text:find("^%w", at) or (code >= 0xc0 and (code < 0x2000 or code > 0x206f))
end

local function substitute(text, rule)
    return (text:gsub("()" .. rule.from:gsub("%p", "%%%0") .. "()", function(first, after)
        local inside_a_word = (is_letter(text, first - 1) and is_letter(text, first))
            or (is_letter(text, after - 1) and is_letter(text, after))
        return not inside_a_word and rule.to
    end))
end

for line in config:lines() do
    local from, to = line:match("^%s*([^#%s].-)%s*=%s*(.-)%s*$")
    if from then
        add_rule(from, to)
        if from:find("^%l") then add_rule(from:gsub("^%l", string.upper), (to:gsub("^%l", string.upper))) end
    end
end

return {
    outmod = function()
        for index, text in ipairs(kobold.outputs) do
            for _, rule in ipairs(rules) do text = substitute(text, rule) end
            kobold.outputs[index] = text
        end
    end,
}
