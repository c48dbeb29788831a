; The lab's west door and the office are shut, and the battery is half spent.

(define (problem sample2)
  (:domain cart)
  (:objects
    west east - hall
    stores lab office workshop - room
    stores-door lab-west lab-east office-door workshop-door - door
    box1 box2 box3 box4 - box
    b7 b6 b5 b4 b3 b2 b1 flat - level)

  (:init
    (cart-at dock) (battery b4)
    (at box1 workshop) (at box2 lab) (at box3 stores) (at box4 lab)
    (open stores-door) (open lab-east) (open workshop-door)

    ; The same in every problem.
    (corridor dock west) (corridor west dock) (corridor west east) (corridor east west)
    (doorway stores-door west stores) (doorway lab-west west lab) (doorway lab-east east lab)
    (doorway office-door east office) (doorway workshop-door east workshop)
    (drains full b7) (drains b7 b6) (drains b6 b5) (drains b5 b4)
    (drains b4 b3) (drains b3 b2) (drains b2 b1) (drains b1 flat))

  (:goal (and
    (at box1 stores) (at box2 workshop) (at box3 lab) (at box4 stores)
    (cart-at dock))))
