-- Dice
-- Rolls the dice in what you type before the model reads it: [2d6+1] becomes 9, [d20] becomes 14.
-- Each roll is shown in the console.
local MOST_DICE, MOST_SIDES = 1000, 1000000

local function roll(notation, count, sides, modifier)
    count, sides = math.tointeger(tonumber(count) or 1), math.tointeger(tonumber(sides))
    local bonus = modifier == "" and 0 or tonumber((modifier:gsub(" ", "")))
    if not (count and sides and bonus) or count < 1 or count > MOST_DICE or sides < 1 or sides > MOST_SIDES then
        return nil -- which leaves the text as it is
    end
    local faces, total = {}, bonus
    for index = 1, count do
        faces[index] = math.random(sides)
        total = total + faces[index]
    end
    print(("%s: %s = %d"):format(notation, table.concat(faces, " + ") .. modifier, total))
    return tostring(total)
end

return {
    inmod = function()
        local rolled = kobold.submission:gsub("(%[(%d*)[dD](%d+)( ?[+-]? ?%d*)%])", roll)
        if rolled ~= kobold.submission then kobold.submission = rolled end
    end,
}
