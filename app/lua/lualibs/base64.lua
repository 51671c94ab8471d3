-- base64.encode and base64.decode. makeencoder and makedecoder give other alphabets.
local base64 = {}

local LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
local PADDING = 64

function base64.makeencoder(sixty_two, sixty_three, padding)
    local alphabet, encoder = LETTERS .. (sixty_two or "+") .. (sixty_three or "/") .. (padding or "="), {}
    for value = 0, PADDING do encoder[value] = alphabet:byte(value + 1) end
    return encoder
end

function base64.makedecoder(...)
    local decoder = {}
    for value, byte in pairs(base64.makeencoder(...)) do decoder[byte] = value end
    return decoder
end

local usual_encoder, usual_decoder = base64.makeencoder(), base64.makedecoder()

function base64.encode(data, encoder)
    encoder = encoder or usual_encoder
    return (data:gsub("..?.?", function(group)
        local bits, letters = string.unpack(">I3", group .. "\0\0"), {}
        for index = 1, 4 do
            letters[index] = encoder[index <= #group + 1 and bits >> (24 - 6 * index) & 63 or PADDING]
        end
        return string.char(table.unpack(letters))
    end))
end

--- Passes over whatever is not in the alphabet, such as line breaks.
function base64.decode(text, decoder)
    decoder = decoder or usual_decoder
    local bytes, bits, count = {}, 0, 0
    for index = 1, #text do
        local value = decoder[text:byte(index)]
        if value and value ~= PADDING then
            bits, count = bits << 6 | value, count + 6
            if count >= 8 then
                count = count - 8
                bytes[#bytes + 1] = string.char(bits >> count & 255)
            end
        end
    end
    return table.concat(bytes)
end

return base64
