-- Loads the script and calls its hooks.
local R = ...
local resume, status = coroutine.resume, coroutine.status

local script, version

local function run_all(steps, ...)
    for _, step in ipairs(steps) do step(...) end
end

--- For a question whose answer may change the logits, the outputs or the story.
function R.outside(...)
    run_all(R.on_exit)
    local answer = R.change(...)
    run_all(R.on_entry, true)
    return answer
end

local function load_script(order)
    R.filename, R.source, R.is_core = order.filename, "@" .. order.filename, order.is_core
    R.env.koboldcore = order.is_core and R.koboldcore or nil
    local chunk, message = load(order.source, R.source, "t", R.env)
    script = (chunk or error(message, 0))()
    if type(script) ~= "table" then error("a script must return a table", 0) end
end

local function carry_out(order)
    if order.version ~= version then R.forget() end
    run_all(R.on_entry, false)
    if order.source then
        load_script(order)
    else
        local hook = script[order.hook]
        if hook ~= nil then
            local info = type(hook) == "function" and debug.getinfo(hook, "S")
            R.defined = info and info.source == R.source and R.filename .. ":" .. info.linedefined
            if R.defined then R.note_place(R.defined) end
            hook()
        end
    end
    run_all(R.on_exit)
    local unknown = getmetatable(script) ~= nil -- then any hook may appear at any time
    return {
        genmod = unknown or script.genmod ~= nil,
        rewrites = unknown or script.genmod ~= nil or script.outmod ~= nil,
        read_logits = R.give_back_logits(),
        config_open = R.is_config_open(0),
    }
end

local function explain(thread, problem)
    local told, message = pcall(tostring, problem)
    message = (told and message or "an error"):gsub("^taleloom:%d+: ", "")
    if message:sub(1, #R.filename + 1) == R.filename .. ":" then return message end
    return (R.place(thread) or R.defined or R.filename) .. ": " .. message
end

--- A thread that has failed keeps its stack, even when memory ran out, and so shows the line.
function R.run(order)
    R.order, R.defined = order, nil
    local thread = R.thread(carry_out)
    local ran, result = resume(thread, order)
    version = order.version
    if ran and status(thread) == "dead" then return result end
    R.lift_memory_limit()
    return { error = explain(thread, ran and "a hook cannot yield" or result):sub(1, 2000) }
end
