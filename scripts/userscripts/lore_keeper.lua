-- Lore keeper
-- Adds a fact to lore without leaving the page: type {Odile: She has a limp.} and it moves to the
-- entry whose key is Odile, or to memory if there is none. It also tells you, in the console, when a
-- name keeps coming up that lore does not know.
local MENTIONS_WORTH_AN_ENTRY = 4

local function entry_for(name)
    for _, entry in ipairs(kobold.worldinfo) do
        for key in entry.key:gmatch("[^,]+") do
            if key:match("^%s*(.-)%s*$"):lower() == name:lower() then return entry end
        end
    end
end

local function appended(text, separator, fact)
    return text == "" and fact or text .. separator .. fact
end

local function file_fact(name, fact)
    local entry = entry_for(name)
    if entry then
        entry.content = appended(entry.content, " ", fact)
    else
        kobold.memory = appended(kobold.memory, "\n", name .. ": " .. fact)
    end
    print(("Added to %s: %s"):format(entry and name .. "'s lore" or "memory", fact))
    return ""
end

--- A capital after a word in lower case is taken for a name.
local function count_names(text)
    local counts = taleloom.state
    for name in text:gmatch("[%l,] (%u%l%l+)%f[%A]") do
        if (counts[name] or 0) < MENTIONS_WORTH_AN_ENTRY then
            counts[name] = (counts[name] or 0) + 1
            if counts[name] == MENTIONS_WORTH_AN_ENTRY and not entry_for(name) then
                warn(name .. " keeps coming up, and has no lore entry.")
            end
        end
    end
end

local FACT = " ?{%s*([^{}:\n]-)%s*:%s*([^{}]-)%s*}"

return {
    inmod = function()
        local would_empty_the_story = not kobold.story[0] and kobold.submission:gsub(FACT, "") == ""
        if kobold.submission:find(FACT) and not would_empty_the_story then
            kobold.submission = kobold.submission:gsub(FACT, file_fact)
        end
    end,
    outmod = function() count_names(kobold.submission .. kobold.outputs[1]) end,
}
