-- Point of view
-- Holds the narration to the first, second or third person, by making the other persons' pronouns
-- less likely. Dialogue is left alone. Choose the person with Config.
local DEFAULTS = [[
# first, second or third
person = third
# 2 is a nudge, 10 is nearly a ban.
strength = 6
]]
local FIRST, SECOND = "i me my mine myself we us our ours", "you your yours yourself"
local UNWANTED = { first = SECOND, second = FIRST, third = FIRST .. " " .. SECOND }

local config <close> = kobold.get_config_file()
if not config:read(1) then config:write(DEFAULTS) end
config:seek("set")
local text = "\n" .. config:read("a")
local words = UNWANTED[text:match("\n%s*person%s*=%s*(%a+)") or "third"]
local strength = tonumber(text:match("\n%s*strength%s*=%s*([%d.]+)")) or 6
assert(words, "the config's person must be first, second or third")

local unwanted, paragraph

local function find_tokens()
    local tokens = {}
    for word in words:gmatch("%a+") do
        local capital = word:gsub("^%l", string.upper)
        for _, spelling in ipairs({ " " .. word, " " .. capital, capital }) do
            local ids = kobold.encode(spelling)
            if #ids == 1 and spelling ~= " i" then tokens[#tokens + 1] = ids[1] end
        end
    end
    return tokens
end

local function last_paragraph()
    local ending = ""
    for chunk in kobold.story:reverse_iter() do
        ending = chunk.content .. ending
        if ending:find("\n") then break end
    end
    return ending
end

local function in_dialogue(story)
    local line = story:reverse():match("^[^\n]*"):reverse()
    local _, quotes = line:gsub("“", '"'):gsub("”", '"'):gsub('"', "")
    return quotes % 2 == 1
end

return {
    genmod = function()
        unwanted = unwanted or find_tokens()
        if kobold.generated_cols == 0 then paragraph = last_paragraph() end
        for row, tokens in ipairs(kobold.generated) do
            if not in_dialogue(paragraph .. kobold.decode(tokens)) then
                taleloom.bias(unwanted, -strength, row)
            end
        end
    end,
}
