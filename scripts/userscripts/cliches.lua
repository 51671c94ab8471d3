-- No clichés
-- Keeps the model from its stock phrases, in any case. Edit the list with Config.
local DEFAULTS = [[
# One phrase a line.
a testament to
barely above a whisper
breath she didn't know
breath he didn't know
couldn't help but
eyes sparkling with
heart pounded in
heart pounding in
let out a breath
little did
mixture of fear and
sent a shiver
sent shivers
shiver down
shivers down
tapestry of
unbeknownst to
]]

local config <close> = kobold.get_config_file()
if not config:read(1) then config:write(DEFAULTS) end
config:seek("set")

local phrases = {}
for line in config:lines() do
    local phrase = line:match("^%s*([^#%s].-)%s*$")
    if phrase then
        phrases[#phrases + 1] = phrase
        phrases[#phrases + 1] = phrase:find("'") and phrase:gsub("'", "’") or nil
    end
end

return {
    inmod = function()
        for _, phrase in ipairs(phrases) do taleloom.ban_phrase(phrase) end
    end,
}
